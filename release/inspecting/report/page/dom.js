"use strict";
// The page is built from elements and text nodes alone. Its policy refuses to parse a string as HTML.

const byId = (id) => document.getElementById(id);
const LEGEND = JSON.parse(byId("legend").textContent);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const span = (className, ...children) => element("span", { className }, ...children);
const grouped = (count) => count.toLocaleString("en-US");
const times = (ratio) => `${ratio < 100 ? ratio.toPrecision(3) : grouped(Math.round(ratio))}×`;
