from django.urls import path

from quality.suites import views

urlpatterns = [
    path("code/<str:repository>/tests", views.suites, name="suites"),
    path("code/<str:repository>/tests/check", views.check_setup, name="check_setup"),
    path("code/<str:repository>/tests/variables", views.paste_variables, name="paste_variables"),
    path("code/<str:repository>/tests/hosts", views.allow_host, name="allow_host"),
    path("code/<str:repository>/tests/hosts/<int:host_id>/remove", views.remove_host, name="remove_host"),
    path("code/<str:repository>/tests/new", views.edit_suite, name="new_suite"),
    path("code/<str:repository>/tests/<int:number>", views.edit_suite, name="edit_suite"),
    path("code/<str:repository>/tests/settings/<int:setting_id>/remove", views.remove_suite, name="remove_suite"),
    path("code/<str:repository>/tests/accepted/<int:failure_id>/withdraw", views.withdraw, name="withdraw_acceptance"),
    path(
        "code/<str:repository>/tests/variables/<int:variable_id>/remove", views.remove_variable, name="remove_variable"
    ),
]
