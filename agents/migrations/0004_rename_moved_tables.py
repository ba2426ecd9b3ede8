from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("agents", "0003_suggestion_job")]

    operations = [
        migrations.AlterModelTable("editordraft", "gitops_editordraft"),
        migrations.AlterModelTable("draftfile", "gitops_draftfile"),
        migrations.AlterModelTable("followup", "quality_followup"),
        migrations.AlterModelTable("suggestion", "quality_suggestion"),
        migrations.AlterModelTable("ticketplan", "quality_ticketplan"),
    ]
