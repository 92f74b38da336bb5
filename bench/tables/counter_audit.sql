\ir counter.sql
CREATE TABLE audit (id bigint GENERATED ALWAYS AS IDENTITY, old_n bigint, new_n bigint);
CREATE FUNCTION log_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO audit (old_n, new_n) VALUES (old.n, new.n);
    RETURN NULL;
END $$;
CREATE TRIGGER log_change AFTER INSERT OR UPDATE ON counter FOR EACH ROW EXECUTE FUNCTION log_change();
