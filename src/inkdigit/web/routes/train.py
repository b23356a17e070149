"""Train's requests. All are quick and run on the event loop, so no two overlap."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Response

from inkdigit.errors import require
from inkdigit.experiments import backprop_by_hand
from inkdigit.web import plans
from inkdigit.web.routes import attachment
from inkdigit.web.runs import Runs


def routes(runs: Runs) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/choices")
    async def choices() -> dict[str, Any]:
        return plans.choices()

    @router.get("/lesson")
    async def lesson() -> list[dict[str, Any]]:
        return [asdict(step) for step in backprop_by_hand()]

    @router.get("/runs")
    async def summaries() -> list[dict[str, Any]]:
        return runs.summaries()

    @router.post("/runs")
    async def start(plan: plans.RunPlan) -> dict[str, Any]:
        return runs.start(plan).summary()

    @router.get("/runs/{key}/view")
    async def view(key: str) -> dict[str, Any] | None:
        return runs[key].view() if key in runs else None  # a poll may cross a removal

    @router.get("/runs/{key}/model")
    async def model(key: str) -> Response:
        require(runs[key].model.exists(), "that run has no model")
        return attachment(runs[key].model.read_bytes(), "model.safetensors")

    @router.post("/runs/{key}/stop")
    async def stop(key: str) -> None:
        runs[key].stop()

    @router.delete("/runs/{key}")
    async def remove(key: str) -> None:
        runs.remove(key)

    return router
