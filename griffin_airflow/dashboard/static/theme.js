// Follows Airflow's theme: that of the page around this frame, or else the one it has saved.
{
  const around = window.frameElement?.ownerDocument.documentElement;
  const follow = () => {
    const saved = localStorage.getItem("theme") ?? "system";
    const bySystem = saved === "system" && matchMedia("(prefers-color-scheme: dark)").matches;
    const isDark = around ? around.classList.contains("dark") : saved === "dark" || bySystem;
    document.documentElement.classList.toggle("dark", isDark);
    document.dispatchEvent(new Event("theme"));
  };
  follow();
  if (around) new MutationObserver(follow).observe(around, { attributeFilter: ["class"] });
}
