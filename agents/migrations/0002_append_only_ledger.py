from django.db import migrations

GUARD = """
CREATE FUNCTION refuse_ledger_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'The credit ledger is append-only. Add an entry that corrects this one.';
END $$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON agents_creditentry
    FOR EACH ROW EXECUTE FUNCTION refuse_ledger_change();
"""


class Migration(migrations.Migration):
    dependencies = [("agents", "0001_initial")]

    operations = [migrations.RunSQL([GUARD], "DROP FUNCTION refuse_ledger_change CASCADE")]
