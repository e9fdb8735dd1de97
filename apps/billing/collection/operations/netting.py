from .setting_off import set_off as net_credit

__all__ = ["net_credit"]
