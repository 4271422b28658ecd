"""What can befall one request of a run. Each takes the trial and the request, and answers as a relay's fault does."""

import asyncio

from aiohttp import web

from tests.lab.relay import status


async def _applied(trial, request):
    async with await trial.bridge.relay.forward(request) as real:
        return real.status, await real.read()


async def throttled(trial, request):
    return status(429, "Too many requests, please try again later.", {"Retry-After": "1"})


async def error_before(trial, request):
    return status(503, "the server is currently unable to handle the request")


async def error_after(trial, request):
    await _applied(trial, request)
    return status(504, "Timeout: request did not complete within the allotted timeout")


async def request_lost(trial, request):
    request.transport.abort()
    return web.Response()


async def answer_lost(trial, request):
    await _applied(trial, request)
    return await request_lost(trial, request)


async def answer_cut(trial, request):
    code, body = await _applied(trial, request)
    answer = web.StreamResponse(status=code, headers={"Content-Type": "application/json"})
    await answer.prepare(request)
    await answer.write(body[: len(body) // 2])
    request.transport.close()
    return answer


async def silent_before(trial, request):
    await asyncio.Event().wait()


async def silent_after(trial, request):
    await _applied(trial, request)
    await asyncio.Event().wait()


async def token_expired(trial, request):
    return status(401, "Unauthorized")


async def token_rotated(trial, request):
    if request.headers["Authorization"] == "Bearer operator-token":
        trial.log_in("admin")
        return status(401, "Unauthorized")
    return None


async def forbidden(trial, request):
    return status(403, 'configmaps is forbidden: User "operator" cannot use resource "configmaps" in API group ""')


OF_ANY_REQUEST = throttled, error_before, answer_lost, answer_cut, silent_before, token_expired, forbidden
OF_A_WRITE = error_after, request_lost, silent_after, token_rotated
