streams:
  members:
    select: SELECT id, email FROM members ORDER BY id
    into: users
    id: id
    match: [email]
  topics:
    select: SELECT id, member_id AS user_id, body FROM topics ORDER BY id
    into: posts
    id: id
    refs: {user_id: members}
