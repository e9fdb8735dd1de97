from django.db import migrations

# Compressing an invoice with the default method takes longer than rating it. A server that was
# built without LZ4 keeps that default.
LZ4 = """
DO $$ BEGIN
    ALTER TABLE billing_invoice ALTER lines SET COMPRESSION lz4,
        ALTER statement SET COMPRESSION lz4, ALTER basis SET COMPRESSION lz4;
    ALTER TABLE billing_settlementyear ALTER state SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
ALTER TABLE billing_invoice SET (toast_tuple_target = 4000);
ALTER TABLE billing_settlementyear SET (toast_tuple_target = 4000);
"""
# Every upload rewrites its booking. Room on the page lets that happen without touching the index.
BOOKINGS = "ALTER TABLE billing_booking SET (fillfactor = 70)"


class Migration(migrations.Migration):
    dependencies = [("billing", "0002_tax_rows")]

    operations = [migrations.RunSQL([LZ4, BOOKINGS], migrations.RunSQL.noop)]
