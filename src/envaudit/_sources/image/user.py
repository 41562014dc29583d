"""The user as whom an image runs, and what that user may read."""

from msgspec import Struct

from envaudit._model.tree import Tree

READ, SEARCH = 4, 1


class User(Struct, frozen=True):
    uid: int
    groups: frozenset[int]
    home: str

    def may(self, right: int, mode: int, uid: int, gid: int) -> bool:
        """Only the first class that fits counts: the owner's, the group's, or everyone's."""
        shift = 6 if uid == self.uid else 3 if gid in self.groups else 0
        return self.uid == 0 or bool(mode >> shift & right)


def read_user(tree: Tree, setting: str) -> User | None:
    """From `USER name`, `uid` or `name:group`. None if the image has no such name, so that no engine would start it."""
    user_name, _, group_name = (setting or "0").partition(":")
    accounts, groups = _rows(tree, "/etc/passwd", 6), _rows(tree, "/etc/group", 4)
    account = next((row for row in accounts if user_name in (row[0], row[2])), None)
    uid = _number(account[2] if account else user_name)
    if uid is None:
        return None
    if group_name:
        numbers = [next((row[2] for row in groups if row[0] == group_name), group_name)]
    elif account:
        numbers = [account[3], *(row[2] for row in groups if account[0] in row[3].split(","))]
    else:
        numbers = ["0"]
    gids = frozenset(gid for gid in map(_number, numbers) if gid is not None)
    return User(uid, gids, account[5] if account else "/" if uid else "/root")


def _rows(tree: Tree, path: str, fields: int) -> list[list[str]]:
    rows = (line.split(":") for line in (tree.read_text(path) or "").splitlines())
    return [row for row in rows if len(row) >= fields]


def _number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and len(text) < 12 else None
