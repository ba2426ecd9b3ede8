from django.contrib import admin

from agents.money.models import Budget
from quad.admin_scope import OrganizationAdmin


@admin.register(Budget)
class BudgetAdmin(OrganizationAdmin):
    fields = ["organization", "monthly_usd"]
