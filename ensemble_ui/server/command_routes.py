"""The routes for what a user did: an action in an exercise, a stroke, or a command of a live class."""

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ensemble_ui.classroom.commands import COMMANDS
from ensemble_ui.classroom.lessons import ClassWorkshopScreen
from ensemble_ui.classroom.long_poll import poll_status
from ensemble_ui.classroom.messages import StatusMessage
from ensemble_ui.server.endpoints import (
    call_function,
    create_api_route,
    get_client_address,
    read_message,
    run_job_while_connected,
)
from ensemble_ui.server.view_routes import load_screen
from ensemble_ui.settings import drawing
from ensemble_ui.shell.messages import DrawingMessage, ExerciseRequest
from ensemble_ui.workshop.screen import WorkshopScreen

MAX_COMMAND_BYTES = 40_000


async def submit_exercise_action(request: Request) -> Response:
    """Grade an action. Reply with the feedback, and the progress entries that the browser must store."""
    message = await read_message(request, ExerciseRequest)
    screen = await load_screen(message, request)
    assert isinstance(screen, WorkshopScreen)
    scene = await run_job_while_connected(request, screen.get_exercise_job())
    may_block = isinstance(screen, ClassWorkshopScreen)
    return JSONResponse(
        await call_function(screen.submit_action, message.action, scene.metrics, may_block=may_block)
    )


async def encode_drawing(request: Request) -> Response:
    """Reply with the link text of a list of strokes, which is what the browser stores."""
    message = await read_message(request, DrawingMessage)
    decoded, _ = drawing.parse_browser_strokes(**message.model_dump())
    return JSONResponse({"text": drawing.encode_drawing(decoded)})


async def run_class_command(request: Request) -> Response:
    if request.path_params["name"] not in COMMANDS:
        raise HTTPException(404, "There is no such command.")
    model, command = COMMANDS[request.path_params["name"]]
    message = await read_message(request, model, MAX_COMMAND_BYTES)
    return JSONResponse(await run_in_threadpool(command, message, get_client_address(request)))


async def watch_class(request: Request) -> Response:
    message = await read_message(request, StatusMessage, MAX_COMMAND_BYTES)
    return JSONResponse(await poll_status(message, get_client_address(request)))


def create_command_routes() -> list[Route]:
    return [
        create_api_route("exercise", submit_exercise_action),
        create_api_route("drawing", encode_drawing),
        create_api_route("class/watch", watch_class),
        create_api_route("class/{name}", run_class_command),
    ]
