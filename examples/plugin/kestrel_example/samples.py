from decimal import Decimal

from kestrel import sdk

sdk.mail_sample("trees", "When an invoice has given to the tree fund.", amount=Decimal("2.90"))
