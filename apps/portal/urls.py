from django.urls import path
from django.views.i18n import set_language

from apps.portal.views import (
    account,
    home,
    instalments,
    invoices,
    login,
    moves,
    paying,
    prices,
    readings,
    staff,
    usage,
    what_if,
)

app_name = "portal"

open_to_all = [
    path("login/", login.log_in, name="login"),
    path("logout/", login.log_out, name="logout"),
    path("language/", set_language, name="language"),
    path("password/reset/", login.reset, name="reset"),
    path("password/<uidb64>/<token>/", login.ChoosePassword.as_view(), name="choose_password"),
    path("pay/<token>/", paying.pay, name="pay"),
    path("payments/<uuid:id>/", paying.payment, name="payment"),
    path("payments/<uuid:id>/webhook/", paying.payment_hint, name="payment_hint"),
]

urlpatterns = [
    *open_to_all,
    path("", home.home, name="home"),
    path("stamp/", home.stamp, name="stamp"),
    path("usage/", usage.usage, name="usage"),
    path("usage/<ean>/", usage.usage, name="usage"),
    path("usage/<ean>/csv/", usage.usage_csv, name="usage_csv"),
    path("prices/<ean>/", prices.prices, name="prices"),
    path("what-if/", what_if.what_if, name="what_if"),
    path("what-if/<ean>/", what_if.what_if, name="what_if"),
    path("invoices/", invoices.invoices, name="invoices"),
    path("invoices/<number>/", invoices.invoice, name="invoice"),
    path("invoices/<number>/pdf/", invoices.pdf, name="pdf"),
    path("invoices/<number>/lines/<int:place>/", invoices.explain, name="explain"),
    path("statement/", invoices.statement, name="statement"),
    path("account/", account.account, name="account"),
    path("account/contract/<ean>/", prices.contract, name="contract"),
    path("account/instalment/<ean>/", instalments.instalment, name="instalment"),
    path("account/choose/", account.choose, name="choose_account"),
    path("account/reading/<ean>/", readings.reading, name="reading"),
    path("account/bank/", account.bank_account, name="bank_account"),
    path("account/preferences/", account.preferences, name="preferences"),
    path("account/password/", account.password, name="password"),
    path("moves/", moves.moves, name="moves"),
    path("moves/<uuid:id>/", moves.move, name="move"),
    path("moves/<uuid:id>/change/", moves.change, name="change_move"),
    path("moves/<uuid:id>/end-the-rest/", moves.end_the_rest, name="end_the_rest"),
    path("moves/<uuid:id>/cancel/", moves.cancel, name="cancel_move"),
    path("view-as/<path:customer_id>/", staff.view_as, name="view_as"),
]
