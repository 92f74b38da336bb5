ALTER TABLE item ADD FOREIGN KEY (team_id) REFERENCES team;
CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit (operation, old_row, new_row) VALUES (tg_op, to_jsonb(old), to_jsonb(new));
    RETURN NULL;
END $$;
CREATE TRIGGER log_change AFTER INSERT OR UPDATE OR DELETE ON item FOR EACH ROW EXECUTE FUNCTION log_change();
