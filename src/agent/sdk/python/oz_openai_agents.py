"""One turn of an openai-agents agent."""

import json
from typing import Any

from agents import (
    Agent,
    Model,
    ModelSettings,
    OpenAIChatCompletionsModel,
    RunConfig,
    RunContextWrapper,
    Runner,
    function_tool,
    set_tracing_disabled,
)

import oz
from oz_host import MAX_CALLS, Host, answered

# Traces would go to OpenAI, whichever provider the user chose.
set_tracing_disabled(True)


@function_tool(description_override=oz.board_read.__doc__)
def board_read() -> str:
    return json.dumps(oz.board_read())


def configured_run(host: Host, endings: list[str]) -> RunConfig:
    """Use the agent file's model. `endings` gets each reply's finish reason."""
    model, client = host.request["model"], host.openai_client()
    create = client.chat.completions.create

    # The SDK does not pass on that a reply was cut off.
    async def create_and_note(**arguments: Any) -> Any:
        completion = await create(**arguments)
        choices = getattr(completion, "choices", None) or []
        endings.extend(choice.finish_reason for choice in choices)
        return completion

    client.chat.completions.create = create_and_note
    return RunConfig(
        model=OpenAIChatCompletionsModel(model["name"], client),
        model_settings=ModelSettings(max_tokens=model["max_tokens"]),
    )


def equipped(agent: Agent[Any], instructions: str | None) -> Agent[Any]:
    """The agent with the board, and with the agent file's instructions after its own."""

    async def both(context: RunContextWrapper[Any], _: Agent[Any]) -> str:
        own = await agent.get_system_prompt(context)
        return "\n\n".join(filter(None, [own, instructions]))

    has_board = any(tool.name == board_read.name for tool in agent.tools)
    return agent.clone(
        instructions=both if instructions else agent.instructions,
        tools=agent.tools if has_board else [*agent.tools, board_read],
    )


def take_turn(host: Host, own_agent: object) -> dict[str, object]:
    request = host.request
    agent = Agent(name=request["name"]) if request["entrypoint"] is None else own_agent
    if not isinstance(agent, Agent):
        kind = type(agent).__name__
        raise TypeError(f"the entrypoint is a {kind}, not an agents.Agent")
    endings: list[str] = []
    run_config = configured_run(host, endings) if request["model"] else None
    host.meter(Model, "get_response")

    earlier = json.loads(request["conversation"] or "[]")
    result = Runner.run_sync(
        equipped(agent, request["instructions"]),
        [*earlier, {"role": "user", "content": request["prompt"]}],
        max_turns=MAX_CALLS,
        run_config=run_config,
    )
    conversation = json.dumps(result.to_input_list())
    return answered(result.final_output, conversation, endings[-1:] == ["length"])
