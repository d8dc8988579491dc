"""The API's reference, from its OpenAPI document. Swagger UI would load from another host."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import Response

from elek.workers.web.pages import render

router = APIRouter(include_in_schema=False)


def _kind(schema: Mapping[str, Any]) -> str:
    """A JSON schema in a few words."""
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(map(_kind, schema["anyOf"]))
    if values := schema.get("enum", [schema["const"]] if "const" in schema else []):
        return " | ".join(f'"{value}"' for value in values)
    if "items" in schema:
        return f"[{_kind(schema['items'])}]"
    if isinstance(inner := schema.get("additionalProperties"), dict):
        return f"{{name: {_kind(inner)}}}"
    return str(schema.get("format") or schema.get("type", "any"))


@router.get("/docs")
async def reference(request: Request) -> Response:
    return render(request, "reference", api=request.app.openapi(), kind=_kind)
