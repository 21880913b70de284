import os

bind = f"{os.environ.get('HOST', '127.0.0.1')}:{os.environ.get('PORT', '8000')}"
workers = 2
threads = 4  # Idle connections would stall plain workers.
preload_app = True
limit_request_line = 8190
control_socket_disable = True
