\ir item.sql
-- A trigger that runs SQL may read the table, so it must see each row applied alone.
CREATE TABLE audit (id bigint, operation text);
CREATE FUNCTION note_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit VALUES (new.id, tg_op);
    RETURN NULL;
END $$;
CREATE TRIGGER note_change AFTER INSERT OR UPDATE ON item FOR EACH ROW EXECUTE FUNCTION note_change();
