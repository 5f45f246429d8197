"""Form uploads that never touch the disk."""

import sys
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Form, HTTPException, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import FormData
from starlette.formparsers import MultiPartException, MultiPartParser

MULTIPART = Form(media_type="multipart/form-data")


class _MemoryParser(MultiPartParser):
    spool_max_size = sys.maxsize  # by default a file over 1 MB goes to a temporary folder; the guard limits the size


class _MemoryRequest(Request):
    async def form(self, **limits: Any) -> FormData:  # type: ignore[override]
        """The form's fields after those of the query string, so that an option may be given in either."""
        if not self.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            raise HTTPException(415, "send the photo as multipart/form-data, in a field named file")
        try:
            form = await _MemoryParser(self.headers, self.stream(), max_files=1, max_fields=64).parse()
        except MultiPartException as error:
            raise HTTPException(400, f"the form cannot be read: {error.message}") from error
        fields = [*self.query_params.multi_items(), *form.multi_items()]
        return FormData([(name, value) for name, value in fields if value != ""])


class MemoryRoute(APIRoute):
    """A route whose uploaded file stays in memory."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def handle(request: Request) -> Response:
            return await handler(_MemoryRequest(request.scope, request.receive))

        return handle
