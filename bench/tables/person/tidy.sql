CREATE FUNCTION tidy_email() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    new.email := lower(trim(new.email));
    RETURN new;
END $$;
CREATE TRIGGER tidy_email BEFORE INSERT OR UPDATE ON item FOR EACH ROW EXECUTE FUNCTION tidy_email();
