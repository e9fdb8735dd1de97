-- Inserts only, so that pruning the log never looks like an event.
CREATE PUBLICATION kestrel_events FOR TABLE events_storedevent
    WITH (publish = 'insert', publish_via_partition_root = true);
