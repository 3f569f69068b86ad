"""Lets one test drive the async client as it drives the sync one."""

import inspect
from collections.abc import AsyncGenerator

_END = object()


class Blocking:
    """Stands for an object of the async client, and runs each of its calls to the end on an event loop."""

    def __init__(self, wrapped, runner):
        self.wrapped, self._runner = wrapped, runner

    def _settle(self, value):
        if inspect.isawaitable(value):
            value = self._runner.run(_await(value))
        if isinstance(value, AsyncGenerator):
            return self._items(value)
        if type(value) is tuple:
            return tuple(map(self._settle, value))
        if type(value).__module__.startswith("durafs._async"):
            return Blocking(value, self._runner)
        return value

    def _items(self, iterator):
        while (item := self._runner.run(_next(iterator))) is not _END:
            yield self._settle(item)

    def __getattr__(self, name):
        member = getattr(self.wrapped, "aclose" if name == "close" else name)
        if not inspect.ismethod(member):
            return self._settle(member)
        return lambda *arguments, **options: self._settle(
            member(*map(_bare, arguments), **{key: _bare(value) for key, value in options.items()})
        )

    def __truediv__(self, other):
        return self._settle(self.wrapped / _bare(other))

    def __iter__(self):
        return self._items(aiter(self.wrapped))

    def __enter__(self):
        return self._settle(self.wrapped.__aenter__())

    def __exit__(self, *exception):
        return self._settle(self.wrapped.__aexit__(*exception))

    def __eq__(self, other):
        return self.wrapped == _bare(other)

    def __str__(self):
        return str(self.wrapped)


def _bare(value):
    if isinstance(value, list):
        return list(map(_bare, value))
    return value.wrapped if isinstance(value, Blocking) else value


async def _next(iterator):
    return await anext(iterator, _END)


async def _await(awaitable):
    return await awaitable
