CREATE TABLE membership AS SELECT 'plain'::name AS member, id AS team_id FROM team;
ALTER TABLE item ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_teams ON item USING (team_id IN (SELECT team_id FROM membership WHERE member = current_user));
