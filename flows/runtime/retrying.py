"""Retrying the requests that Prefect's server rejects while SQLite is busy.

SQLite fails a transaction at once if another writes between its first read and its first write.
Prefect rolls it back and answers 503, which its own client retries and a browser or script may not.
"""

import asyncio
import random
from http import HTTPStatus

from starlette.types import ASGIApp, Message, Receive, Scope, Send

_ATTEMPTS = 12


class _Busy(Exception):
    pass


def retrying(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        received: list[Message] = []

        async def attempt(last: bool) -> None:
            replay = iter(received.copy())

            async def listen() -> Message:
                if message := next(replay, None):
                    return message
                received.append(await receive())
                return received[-1]

            async def answer(message: Message) -> None:
                if message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE and not last:
                    raise _Busy
                await send(message)

            await app(dict(scope), listen, answer)  # routing rewrites its scope

        for number in range(1, _ATTEMPTS + 1):
            try:
                return await attempt(last=number == _ATTEMPTS)
            except _Busy:
                await asyncio.sleep(random.uniform(0, 0.005 * 2**number))

    return serve
