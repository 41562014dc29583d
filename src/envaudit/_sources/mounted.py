"""One tree as a folder of another, as the files of a tar archive are shown below `app.tar!`."""

from collections.abc import Mapping

from envaudit._model.tree import Entry, Kind, Tree


class MountedTree(Tree):
    """An absolute link in the inner tree leads into the outer one, as it would once the archive is unpacked."""

    def __init__(self, outer: Tree, top: str, inner: Tree) -> None:
        super().__init__()
        self._outer, self._top, self._inner = outer, top, inner

    def entry(self, real_path: str) -> Entry | None:
        tree, path = self._holder(real_path)
        return tree.entry(path)

    def read_link(self, real_path: str) -> str:
        tree, path = self._holder(real_path)
        return tree.read_link(path)

    def entries(self, real_path: str) -> Mapping[str, Kind]:
        tree, path = self._holder(real_path)
        return tree.entries(path)

    def read(self, real_path: str, offset: int, size: int) -> bytes:
        tree, path = self._holder(real_path)
        return tree.read(path, offset, size)

    def close(self) -> None:
        self._inner.close()
        self._outer.close()

    def spell(self, path: str) -> str:
        return self._outer.spell(path)

    def parse(self, spelled: str) -> str | None:
        return self._outer.parse(spelled)

    def _holder(self, real_path: str) -> tuple[Tree, str]:
        if real_path == self._top or real_path.startswith(f"{self._top}/"):
            return self._inner, real_path.removeprefix(self._top) or "/"
        return self._outer, real_path
