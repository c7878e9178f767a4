data: rows.csv
columns:
  id: id
rubric: codebook.csv
strip: {}
judges:
- name: openai
  model: openai/gpt-4o-mini
  api_base: http://127.0.0.1:39227/v1
