"""What an installation keeps: its folder, its secret key and its database."""

from .environment import env

SECRET_KEY = env.str("KESTREL_SECRET_KEY", default="")
DATABASES = {"default": env.db("DATABASE_URL", default="postgres:///kestrel")}
