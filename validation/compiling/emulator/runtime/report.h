// What the emulator found during one call, as lines of text for validation/worker/shared/emulated_libraries.py.
#pragma once
#include <dlfcn.h>

#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace emulator {

using Address = uintptr_t;

template <typename... Values>
std::string format(const char* pattern, Values... values) {
  char text[512];
  snprintf(text, sizeof text, pattern, values...);
  return text;
}

// A place in the code, innermost call first. The reader turns it into a file and a line.
inline std::string place(const std::vector<Address>& returns) {
  Dl_info library;
  dladdr(reinterpret_cast<void*>(&launch), &library);
  std::string text = "{";
  for (Address each : returns) text += format("%zx ", each - 1 - Address(library.dli_fbase));
  return text + "}";
}

struct Report {
  std::map<std::string, std::string> messages;  // the first of each code
  bool is_fatal = false;                        // then no more is launched in this call

  bool has(const char* code) const { return messages.count(code); }

  const char* text() {
    lines.clear();
    for (auto& [code, message] : messages) lines += code + "\t" + message + "\n";
    return lines.c_str();
  }

 private:
  std::string lines;
};

inline Report report;

// The call is too large to finish, and is made only to see whether it comes to a fault.
inline bool is_searching = false;

}  // namespace emulator
