\ir item.sql
ALTER TABLE item ADD revision integer;
CREATE FUNCTION count_revision() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.revision := coalesce(old.revision, 0) + 1;
    RETURN new;
END $$;
CREATE TRIGGER count_revision BEFORE INSERT OR UPDATE ON item FOR EACH ROW EXECUTE FUNCTION count_revision();
