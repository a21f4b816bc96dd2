PERCENT_OFF = {"WELCOME10": 10, "WINTER25": 25}
ENDED = {"SUMMER20"}


def percent_off(code):
    return PERCENT_OFF.get(code)
