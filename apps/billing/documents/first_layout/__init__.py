"""How invoices were drawn before PDFs were stored. It serves those invoices, and no others.

Change nothing here: each must come out as the bytes that its customer was mailed.
"""
