from django.urls import path

from kestrel.brand import views

app_name = "brand"

urlpatterns = [
    path("theme.css", views.theme, name="theme"),
    path("icon", views.icon, name="icon"),
    path("<slug:digest>.png", views.logo, name="logo"),
]
