streams:
  replies:
    select: SELECT id, code, parent_id, body FROM reply ORDER BY id
    into: reply
    id: id
    refs: {parent_id: replies}
