from django.template import Library

from kestrel.brand.queries import current_brand, version_of

register = Library()
register.simple_tag(current_brand)
register.filter("version", version_of)
