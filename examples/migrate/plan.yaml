streams:
  members:
    select: SELECT id, email, nick AS name FROM members ORDER BY id
    into: users
    id: id
    match: [email]

  topics:
    select: SELECT id, member_id AS user_id, reply_to AS parent_id, body FROM topics ORDER BY id
    into: posts
    id: id
    const: {origin: forum}
    refs: {user_id: members, parent_id: topics}
