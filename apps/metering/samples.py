from kestrel.previews.declaring import mail_sample
from kestrel.previews.made_up import CONNECTION, DAY

mail_sample(
    "reading_rejected", "When staff reject a customer's reading.", connection=CONNECTION, day=DAY
)
