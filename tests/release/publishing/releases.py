"""Small releases to publish, and what a repository should hold of them."""

from tests.release.making import build, pair, question, record, tree, write_recipe

REPO = "lab/kernels"
TOKEN = "hf_madeUpForTheseTests"
OLD_KERNELS = [pair("relu"), pair("gone", size=64)]


def build_versions(folder):
    build(write_recipe(folder / "v0.1", 'license = "mit"', kernels=OLD_KERNELS))
    kernels = [pair("relu"), pair("new", size=32), pair("wrong", floor=1.0)]
    toml = f'license = "mit"\nrepository = "{REPO}"'
    recipe = write_recipe(folder / "v0.2", toml, kernels=kernels, questions=[question("gemv")])
    record(recipe, "relu")
    record(recipe, "wrong", codes=["mismatch"])
    build(recipe)
    build(write_recipe(folder / "other/v0.2", toml, kernels=kernels[:2]))
    return folder


def under(version, files):
    prefix = f"{version}/"
    return {path.removeprefix(prefix): content for path, content in files.items() if path.startswith(prefix)}


def describes(files, version):
    """Whether the card loads this version's rows, and no other's."""
    card = files["README.md"].decode().split("\n---\n")[0]
    return {name for name in ("v0.1", "v0.2") if f"{name}/kernels/data/" in card} == {version}


def holds(files, folder):
    return under(folder.name, files) == tree(folder) and describes(files, folder.name)


def writes(hub):
    return [path for method, path in hub.requests if method not in ("GET", "HEAD")]
