"""The yardstick for HTTP: FastAPI routes that do nothing."""

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel

app = FastAPI()


class Camera(BaseModel):
    position: tuple[float, float, float]
    target: tuple[float, float, float]
    fov_y: float


class Viewport(BaseModel):
    width: float
    height: float


class Mouse(BaseModel):
    x: float
    y: float


class Pick(BaseModel):
    camera: Camera
    viewport: Viewport
    mouse: Mouse


@app.post("/pick")
async def pick(_body: Pick):
    return {"id": None}


@app.post("/echo")
async def echo(request: Request):
    return Response(await request.body())


@app.get("/readyz")
async def ready():
    return {}
