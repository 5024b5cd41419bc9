# What a task may ask of each model vendor's API: what the shipped agents need, and nothing that has
# the vendor contact another host. Each entry lies below every secret that has its name, or whose
# upstream is on its host. docs/reference.md explains the keys.
#
# The fields are those of each vendor's own SDK. Its tools are refused unless they are known to run
# in the client, so a new one is refused too. A tool with a limit of its own is spared by
# vendor-tools, so that lifting that one limit is enough.

anthropic:
  upstream: https://api.anthropic.com
  requests:
    - POST /v1/messages?beta=true
    - POST /v1/messages/count_tokens?beta=true
    - GET /v1/models?beta=true&limit=*&after_id=*&before_id=*
    - GET /v1/models/*?beta=true
  refuse:
    # A message can add a tool too, as a `definition`.
    remote-mcp: [mcp_servers, tools|definition.type=mcp_*]
    web-search: [tools|definition.type=web_search*]
    url-fetch: [tools|definition.type=web_fetch*, source.url, source.type=url]
    vendor-tools:
      - "tools|definition.type!=custom|bash_2*|text_editor_2*|memory_2*|computer_*|browser_toolset_2*\
        |tool_search_tool_*|advisor_2*|wait_2*|mcp_*|web_search*|web_fetch*"
  data: [content.input, input_schema, input_examples, format|output_format.schema]

openai:
  upstream: https://api.openai.com/v1
  requests:
    - POST /responses
    - POST /responses/compact
    - GET /models?client_version=*
  refuse:
    # An item of `input` can hold `tools` too.
    remote-mcp: [tools.type=mcp]
    web-search: [tools.type=web_search*, web_search_options, model=*-search-*]
    url-fetch:
      - image_url!=data:image/*|data:application/*
      - audio_url!=data:audio/*
      - file_url|video_url
    vendor-tools:
      - tools.type!=function|custom|namespace|tool_search|local_shell|apply_patch|mcp|web_search*
      - prompt.id # a stored prompt brings tools of its own
  data: [tools|function.parameters, tools.output_schema, format.schema, input.arguments]

gemini:
  upstream: https://generativelanguage.googleapis.com
  requests:
    - POST /v1beta/models/*:generateContent
    - POST /v1beta/models/*:streamGenerateContent?alt=sse
    - POST /v1beta/models/*:countTokens
  refuse:
    remote-mcp: [mcpServers]
    web-search: [tools.googleSearch|googleSearchRetrieval]
    url-fetch: [tools.urlContext, fileUri]
    vendor-tools:
      - "tools!=functionDeclarations|function_declarations|mcpServers|mcp_servers|urlContext\
        |url_context|googleSearch|google_search|googleSearchRetrieval|google_search_retrieval"
      - cachedContent # which brings tools of its own
  data:
    - functionDeclarations
    - functionCall.args
    - functionResponse.response
    - generationConfig.responseSchema|responseJsonSchema
