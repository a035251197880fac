"""The pages that are served before Streamlit: signing in, changing a password, and why a sign-in failed."""

from html import escape

from judgeforge_core.domain.accounts import MAX_PASSWORD, MIN_PASSWORD
from judgeforge_core.settings import settings


def login_page(problem: str = "", *, asks_name: bool = True, name: str = "") -> str:
    """Write the login page. Its form posts to its own address, whose query says where the visitor wanted to go."""
    provider = name_field = ""
    if settings().oidc_issuer:
        provider = f"""<a class="button" href="/login/oidc"
          onclick="if (location.pathname == '/login') this.search = location.search"
          >Continue with {escape(settings().oidc_name)}</a><small>Or use a password.</small>"""
    if asks_name:
        hint = 'placeholder="Empty for the shared password"' if settings().app_password else "required"
        name_field = f"""<label for="name">Name</label><input id="name" name="name" value="{escape(name)}"
          autocomplete="username" autocapitalize="none" {hint} {"" if name else "autofocus"}>"""
    form = f"""
<form method="post" action="/login" onsubmit="if (location.pathname == '/login') this.action += location.search">
  <h1>JudgeForge</h1>{_alert(problem)}{provider}{name_field}
  <label for="password">Password</label>
  <input id="password" name="password" type="password" autocomplete="current-password" required autofocus>
  <button>Sign in</button>
</form>"""
    return _page("Sign in", form)


def password_page(name: str, problem: str = "") -> str:
    new = f'type="password" autocomplete="new-password" minlength="{MIN_PASSWORD}" maxlength="{MAX_PASSWORD}" required'
    form = f"""
<form method="post" action="/password">
  <h1>Change password</h1>{_alert(problem)}
  <small>For {escape(name)}. This signs your other browsers out.</small>
  <label for="password">Present password</label>
  <input id="password" name="password" type="password" autocomplete="current-password" required autofocus>
  <label for="new">New password</label><input id="new" name="new" {new}>
  <label for="again">Repeat it</label><input id="again" name="again" {new}>
  <button>Change password</button><a href="/">Back to JudgeForge</a>
</form>"""
    return _page("Change password", form)


def notice_page(title: str, message: str, link: str = "/login", label: str = "Back to sign in") -> str:
    return _page(title, f'<main><h1>{escape(title)}</h1><p>{escape(message)}</p><a href="{link}">{label}</a></main>')


def _alert(problem: str) -> str:
    return f'<p role="alert">{escape(problem)}</p>' if problem else ""


def _page(title: str, body: str) -> str:
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)} · JudgeForge</title><link rel="icon" href="data:,">
<style>
  :root {{ color-scheme: light dark; font: 16px system-ui, sans-serif; }}
  body {{ display: grid; place-items: center; min-height: 90vh; margin: 0; }}
  form, main {{ display: grid; gap: .75rem; width: min(22rem, 90vw); overflow-wrap: anywhere; }}
  input, button, .button {{ font: inherit; padding: .6rem; border-radius: .5rem; border: 1px solid #8888; }}
  button, .button {{ background: #0b6bcb; color: white; border: 0; cursor: pointer; }}
  .button {{ text-align: center; text-decoration: none; }}
  p {{ margin: 0; line-height: 1.4; }}
  [role=alert] {{ color: light-dark(#b3261e, #f2b8b5); }}
</style>{body}</html>"""
