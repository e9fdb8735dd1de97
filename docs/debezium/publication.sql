-- Inserts only, so that pruning the log never looks like an event.
-- Through the root, so that every day's table goes by the one name that the connector knows.
CREATE PUBLICATION kestrel_events FOR TABLE events_storedevent
    WITH (publish = 'insert', publish_via_partition_root = true);
