defaults: {key: id, create: true}
jobs:
  issues:
    poll: ${API}/issues.json
    records: $.items
    next_path: $.next
    map: {author: $.user.login}
    ignore: user
    into: issue
  comments:
    poll: ${API}/issues/{issue_id}/comments.json
    for_each: SELECT id AS issue_id FROM issue
    delete_missing: true
    delete_within: issue_id
    into: comment
