import os

from django.core.wsgi import get_wsgi_application

from kestrel.core.starting import exit_unless_sound

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "kestrel.settings")
application = get_wsgi_application()
exit_unless_sound()
