from django.db import migrations

# The readings that customers have sent so far, so that they can replace those too.
SENT_SO_FAR = """
    INSERT INTO metering_customerreading (contract_id, read_at, registers, status, sent_at)
    SELECT contract.id, read_at, jsonb_object_agg(name, (value / 1000.0)::numeric(15, 3)::text),
        'counted', max(recorded_at)
    FROM metering_registerreading AS reading
    JOIN metering_channel AS channel ON channel.id = channel_id
    JOIN metering_point AS point USING (ean)
    JOIN contracts_contract AS contract ON connection_id = ean AND contract.status = 'signed'
        AND daterange(starts_on, ends_on) @> (read_at AT TIME ZONE 'Europe/Amsterdam')::date,
    LATERAL (VALUES
        (direction || '_normal', normal),
        (direction || '_off_peak', off_peak),
        (
            CASE commodity WHEN 'gas' THEN 'm3' ELSE direction || '_total' END,
            CASE WHEN normal IS NULL THEN total END
        )
    ) AS registers (name, value)
    WHERE source = 5 AND reading.status NOT IN ('replaced', 'discarded') AND value IS NOT NULL
    GROUP BY contract.id, read_at ORDER BY read_at
"""


class Migration(migrations.Migration):
    dependencies = [("metering", "0003_hand_readings")]

    operations = [migrations.RunSQL(SENT_SO_FAR, migrations.RunSQL.noop)]
