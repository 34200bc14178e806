"""Routes with which the page signs the owner in."""

import secrets
import time

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from app.api.guards import is_direct
from app.api.service import Running
from app.errors import ForbiddenError
from app.tokens import token

router = APIRouter(prefix="/v1", tags=["service"])


class Invitation:
    """A code that stands in for the admin token in output that may be logged. It works once, and not for long."""

    MINUTES = 15

    def __init__(self) -> None:
        self._code = b""
        self._expiry = 0.0

    def issue(self) -> str:
        code = secrets.token_hex(16)
        self._code, self._expiry = code.encode(), time.time() + 60 * self.MINUTES
        return code

    def redeem(self, code: str) -> bool:
        good = time.time() < self._expiry and secrets.compare_digest(code.encode(errors="replace"), self._code)
        if good:
            self._expiry = 0.0
        return good


class Code(BaseModel):
    code: str = Field(description="From the link that `soundalike serve` printed.")


class Token(BaseModel):
    token: str


@router.post("/sign-in")
async def sign_in(request: Request, response: Response, service: Running, body: Code) -> Token:
    """Exchange the code in a sign-in link for the admin token: once, and only from the server's own machine."""
    invitation: Invitation | None = request.app.state.invitation
    if not (invitation and is_direct(request.headers) and invitation.redeem(body.code)):
        raise ForbiddenError("the link has been used or has expired; sign in with what `soundalike token` prints")
    response.headers["Cache-Control"] = "no-store"
    return Token(token=token(service.settings, "admin"))


@router.get("/admin/token", status_code=204)
async def check_token() -> None:
    """Answers only if the token is the admin's."""
