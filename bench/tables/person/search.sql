ALTER TABLE item ADD words tsvector;
CREATE TRIGGER index_words BEFORE INSERT OR UPDATE ON item
FOR EACH ROW EXECUTE FUNCTION tsvector_update_trigger(words, 'pg_catalog.english', name, bio);
