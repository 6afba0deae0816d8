from sample_data.conversation import Conversation
from sample_data.messages import assistant, user


def talk(session_id, *said, user_id="ana", **options):
    """Texts alternate between the user and the assistant; anything else is stored as it is."""
    messages = [(user, assistant)[n % 2](one) if isinstance(one, str) else one for n, one in enumerate(said)]
    return Conversation(session_id, messages, user_id=user_id, **options)


def filler(count):
    return [f"Small talk {'la' * (n + 1)}" for n in range(count)]
