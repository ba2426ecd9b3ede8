"""How each provider lays out requests, replies, streams and errors."""

import json

from tests.support.providers.script import SIGNATURE


def text_of(content):
    """With what tools returned, in any protocol's blocks."""
    if isinstance(content, dict):
        result = content.get("function_response") or content.get("functionResponse")
        return (
            str(result["response"].get("content")) if result else content.get("text") or text_of(content.get("content"))
        )
    return content if isinstance(content, str) else "".join(map(text_of, content or ()))


def halves(arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return text[: len(text) // 2], text[len(text) // 2 :]


def event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


class OpenAI:
    stream_type = "text/event-stream"

    def read(self, path, body):
        """Return the model, the messages as (role, text), the limit on output, and whether to stream."""
        messages = [(message["role"], text_of(message.get("content"))) for message in body["messages"]]
        return body["model"], messages, body.get("max_completion_tokens") or body.get("max_tokens"), body.get("stream")

    def usage(self, says):
        usage = {
            "prompt_tokens": says.input_tokens,
            "completion_tokens": says.output_tokens,
            "total_tokens": says.input_tokens + says.output_tokens,
        }
        if says.cached_tokens or says.cache_write_tokens:
            cache = {"cached_tokens": says.cached_tokens, "cache_write_tokens": says.cache_write_tokens}
            usage["prompt_tokens_details"] = cache
        if says.reasoning_tokens:
            usage["completion_tokens_details"] = {"reasoning_tokens": says.reasoning_tokens}
        if says.upstream_cost:
            usage |= {"is_byok": True, "cost_details": {"upstream_inference_cost": says.upstream_cost}}
        return {"usage": usage | ({"cost": says.cost} if says.cost else {})} if says.has_usage else {}

    def stream(self, call, says, pieces):
        head = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": call.model}
        deltas = [{"reasoning_content": says.thinking}] * bool(says.thinking) + [{"content": one} for one in pieces]
        if says.thinking and call.body.get("usage"):  # Only OpenRouter is asked for that.
            detail = {"type": "reasoning.text", "index": 0}
            deltas[0] = {"reasoning": says.thinking, "reasoning_details": [detail | {"text": says.thinking}]}
            deltas.insert(1, {"reasoning_details": [detail | {"signature": SIGNATURE}]})
        for index, (name, arguments) in enumerate(says.calls):
            start, rest = halves(arguments)
            opening = {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": start}}
            deltas += [{"tool_calls": [{"index": index} | one]} for one in (opening, {"function": {"arguments": rest}})]
        for delta in deltas:
            yield event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
        finish = "tool_calls" if says.calls and says.finish == "stop" else says.finish
        yield event(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
        if says.has_usage and call.body.get("stream_options", {}).get("include_usage"):
            yield event(head | {"choices": []} | self.usage(says))
        yield "data: [DONE]\n\n"

    def error(self, status, message):
        return {"error": {"message": message, "type": "error", "code": status}}

    def error_event(self, message):
        return event(self.error(500, message))


class OpenAIResponses(OpenAI):
    def read(self, path, body):
        messages = [("system", body["instructions"])] if body.get("instructions") else []
        messages += [
            (one.get("role", "tool"), text_of(one.get("content") or one.get("output"))) for one in body["input"]
        ]
        return body["model"], messages, body.get("max_output_tokens"), body.get("stream")

    def whole(self, call, says):
        content = [{"type": "output_text", "text": says.text or "", "annotations": []}]
        message = {"type": "message", "id": "msg", "status": "completed", "role": "assistant", "content": content}
        usage = {
            "input_tokens": says.input_tokens,
            "output_tokens": says.output_tokens,
            "total_tokens": says.input_tokens + says.output_tokens,
            "input_tokens_details": {"cached_tokens": says.cached_tokens},
            "output_tokens_details": {"reasoning_tokens": says.reasoning_tokens},
        }
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(says.finish)
        state = (
            {"status": "incomplete", "incomplete_details": {"reason": reason}} if reason else {"status": "completed"}
        )
        head = {"id": "resp", "object": "response", "created_at": 1, "model": call.model, "error": None}
        return head | state | {"output": [message], "usage": usage}

    def stream(self, call, says, pieces):
        place = {"item_id": "msg", "output_index": 0, "content_index": 0}
        for piece in pieces:
            yield event({"type": "response.output_text.delta", "delta": piece} | place)
        response = self.whole(call, says)
        if says.thinking:
            summary = [{"type": "summary_text", "text": says.thinking}]
            response["output"][:0] = [
                {"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": SIGNATURE}
            ]
        for index, (name, arguments) in enumerate(says.calls, 1):
            item = {"type": "function_call", "id": f"fc_{index}", "call_id": f"call_{index}", "name": name}
            yield event({"type": "response.output_item.added", "output_index": index, "item": item | {"arguments": ""}})
            for half in halves(arguments):
                delta = {"item_id": item["id"], "output_index": index, "delta": half}
                yield event({"type": "response.function_call_arguments.delta"} | delta)
            response["output"].append(item | {"arguments": "".join(halves(arguments)), "status": "completed"})
            yield event({"type": "response.output_item.done", "output_index": index, "item": response["output"][-1]})
        yield event({"type": f"response.{response['status']}", "response": response})


class Anthropic:
    stream_type = "text/event-stream"

    def read(self, path, body):
        messages = [("system", text_of(body["system"]))] if body.get("system") else []
        messages += [(message["role"], text_of(message["content"])) for message in body["messages"]]
        return body["model"], messages, body["max_tokens"], body.get("stream")

    def whole(self, call, says):
        usage = {
            "input_tokens": says.input_tokens - says.cached_tokens - says.cache_write_tokens,
            "cache_read_input_tokens": says.cached_tokens,
            "cache_creation_input_tokens": says.cache_write_tokens,
            "output_tokens": says.output_tokens,
        }
        reasons = {
            "stop": "tool_use" if says.calls else "end_turn",
            "length": "max_tokens",
            "content_filter": "refusal",
        }
        return {
            "id": "reply",
            "type": "message",
            "role": "assistant",
            "model": call.model,
            "content": [{"type": "text", "text": says.text}] if says.text else [],
            "stop_reason": reasons.get(says.finish, says.finish),
            "stop_sequence": None,
            "usage": usage,
        }

    def stream(self, call, says, pieces):
        def named(kind, **data):
            return event({"type": kind, **data}, kind)

        whole = self.whole(call, says)
        opening = {"content": [], "stop_reason": None, "usage": whole["usage"] | {"output_tokens": 1}}
        yield named("message_start", message=whole | opening)
        yield named("ping")
        thoughts = [
            {"type": "thinking_delta", "thinking": says.thinking},
            {"type": "signature_delta", "signature": SIGNATURE},
        ]
        blocks = [({"type": "thinking", "thinking": ""}, thoughts)] * bool(says.thinking)
        blocks += [({"type": "text", "text": ""}, [{"type": "text_delta", "text": one} for one in pieces])] * bool(
            pieces
        )
        for number, (name, arguments) in enumerate(says.calls):
            deltas = [{"type": "input_json_delta", "partial_json": half} for half in halves(arguments)]
            blocks.append(({"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}, deltas))
        for index, (block, deltas) in enumerate(blocks):
            yield named("content_block_start", index=index, content_block=block)
            yield from (named("content_block_delta", index=index, delta=delta) for delta in deltas)
            yield named("content_block_stop", index=index)
        delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
        yield named("message_delta", delta=delta, usage={"output_tokens": says.output_tokens})
        yield named("message_stop")

    def error(self, status, message):
        return {"type": "error", "error": {"type": "api_error", "message": message}}

    def error_event(self, message):
        return event(self.error(500, message), "error")


class Gemini:
    stream_type = "text/event-stream"

    def read(self, path, body):
        model, _, method = path.rpartition("/models/")[2].partition(":")
        system = body.get("system_instruction") or body.get("systemInstruction")
        messages = [("system", text_of(system["parts"]))] if system else []
        messages += [(message["role"], text_of(message["parts"])) for message in body["contents"]]
        config = body.get("generationConfig", {})
        limit = config.get("max_output_tokens") or config.get("maxOutputTokens")
        return model, messages, limit, method.startswith("stream")

    def whole(self, call, says):
        reason = {"stop": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(says.finish, says.finish)
        content = {"content": {"role": "model", "parts": [{"text": says.text}]}} if says.text else {}
        usage = {
            "promptTokenCount": says.input_tokens,
            "cachedContentTokenCount": says.cached_tokens,
            "candidatesTokenCount": says.output_tokens - says.reasoning_tokens,
            "thoughtsTokenCount": says.reasoning_tokens,
            "totalTokenCount": says.input_tokens + says.output_tokens,
        }
        return {"candidates": [content | {"finishReason": reason, "index": 0}], "usageMetadata": usage}

    def stream(self, call, says, pieces):
        def candidate(text):
            return {"content": {"role": "model", "parts": [{"text": text}]}, "index": 0}

        for piece in pieces[:-1]:
            yield event({"candidates": [candidate(piece)]})
        whole = self.whole(call, says)
        last = candidate("".join(pieces[-1:]))
        if says.calls:
            calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in says.calls]
            calls[0] |= {"thoughtSignature": SIGNATURE} if says.thinking else {}
            last["content"]["parts"] = last["content"]["parts"] * bool(pieces) + calls
        yield event(whole | {"candidates": [whole["candidates"][0] | last]})

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": "UNKNOWN"}}

    def error_event(self, message):
        return event(self.error(500, message))


class Ollama:
    stream_type = "application/x-ndjson"

    def read(self, path, body):
        messages = [(message["role"], text_of(message.get("content"))) for message in body["messages"]]
        return body["model"], messages, body["options"].get("num_predict"), body.get("stream")

    def piece(self, call, text, **more):
        message = {"role": "assistant", "content": text or "", **more}
        return {"model": call.model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": False}

    def whole(self, call, says):
        usage = {"prompt_eval_count": says.input_tokens, "eval_count": says.output_tokens} if says.has_usage else {}
        return self.piece(call, says.text) | {"done": True, "done_reason": says.finish} | usage

    def stream(self, call, says, pieces):
        if says.thinking:
            yield json.dumps(self.piece(call, "", thinking=says.thinking)) + "\n"
        for piece in pieces:
            yield json.dumps(self.piece(call, piece)).replace("<", "\\u003c") + "\n"  # As Go writes it.
        for name, arguments in says.calls:
            yield (
                json.dumps(self.piece(call, "", tool_calls=[{"function": {"name": name, "arguments": arguments}}]))
                + "\n"
            )
        yield json.dumps(self.whole(call, says) | {"message": {"role": "assistant", "content": ""}}) + "\n"

    def error(self, status, message):
        return {"error": message}

    def error_event(self, message):
        return json.dumps(self.error(500, message)) + "\n"


def protocol_for(path):
    endings = {
        "/chat/completions": OpenAI,
        "/responses": OpenAIResponses,
        "/v1/messages": Anthropic,
        ":generateContent": Gemini,
        ":streamGenerateContent": Gemini,
        "/api/chat": Ollama,
    }
    return next((protocol() for ending, protocol in endings.items() if path.partition("?")[0].endswith(ending)), None)
