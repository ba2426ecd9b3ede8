"""A model server on loopback that speaks the OpenAI, Anthropic, Gemini and Ollama protocols."""
