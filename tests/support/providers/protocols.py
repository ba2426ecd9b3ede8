"""How each provider lays out requests, replies, streams and errors."""

import json


def text_of(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content or ())


def event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


class OpenAI:
    stream_type = "text/event-stream"

    def read(self, path, body):
        """Return the model, the messages as (role, text), the limit on output, and whether to stream."""
        messages = [(message["role"], text_of(message["content"])) for message in body["messages"]]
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
        return {"usage": usage | ({"cost": says.cost} if says.cost else {})} if says.has_usage else {}

    def whole(self, call, says):
        choice = {"index": 0, "message": {"role": "assistant", "content": says.text}, "finish_reason": says.finish}
        head = {"id": "reply", "object": "chat.completion", "created": 1, "model": call.model}
        return head | {"choices": [choice]} | self.usage(says)

    def stream(self, call, says, pieces):
        head = {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": call.model}
        for piece in pieces:
            yield event(head | {"choices": [{"index": 0, "delta": {"content": piece}, "finish_reason": None}]})
        yield event(head | {"choices": [{"index": 0, "delta": {}, "finish_reason": says.finish}]})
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
        messages += [(message["role"], text_of(message["content"])) for message in body["input"]]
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
        reasons = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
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
        yield named("content_block_start", index=0, content_block={"type": "text", "text": ""})
        yield named("ping")
        for piece in pieces:
            yield named("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
        yield named("content_block_stop", index=0)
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
        yield event(whole | {"candidates": [whole["candidates"][0] | candidate("".join(pieces[-1:]))]})

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": "UNKNOWN"}}

    def error_event(self, message):
        return event(self.error(500, message))


class Ollama:
    stream_type = "application/x-ndjson"

    def read(self, path, body):
        messages = [(message["role"], text_of(message["content"])) for message in body["messages"]]
        return body["model"], messages, body["options"].get("num_predict"), body.get("stream")

    def piece(self, call, text):
        message = {"role": "assistant", "content": text or ""}
        return {"model": call.model, "created_at": "2026-01-01T00:00:00Z", "message": message, "done": False}

    def whole(self, call, says):
        usage = {"prompt_eval_count": says.input_tokens, "eval_count": says.output_tokens} if says.has_usage else {}
        return self.piece(call, says.text) | {"done": True, "done_reason": says.finish} | usage

    def stream(self, call, says, pieces):
        for piece in pieces:
            yield json.dumps(self.piece(call, piece)) + "\n"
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
