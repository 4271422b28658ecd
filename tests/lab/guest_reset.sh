# Run in the guest as root. The first run records how the guest is; each later one puts it back that way.
# $1 is the time, in seconds since 1970.
set -e
cd /
kept=/var/pristine
places="/etc /root /home /opt /srv /tmp /var/tmp /usr/local /usr/lib/systemd/system /var/lib/etcd /var/lib/origin"
programs="/usr/bin/openshift /usr/bin/idle-daemon"

busy() {
    systemctl list-units --type=service,timer --state=active,activating,deactivating,failed --plain --no-legend | cut -d ' ' -f 1
}

if [ ! -d $kept ]; then
    mkdir $kept
    cp -a --parents $places $programs $kept
    busy >$kept/units
    cut -d ' ' -f 2 /proc/mounts >$kept/mounts
    touch $kept/stamp
    exit
fi

units=$(busy | grep -vxFf $kept/units || true)
[ -z "$units" ] || systemctl stop $units 2>/dev/null || true
cut -d ' ' -f 2 /proc/mounts | grep -vxFf $kept/mounts | grep -v ^/run/ | xargs -r umount -l

find $places /usr/bin /var/lib -maxdepth 0 -cnewer $kept/stamp | grep -qxE '/usr/bin|/var/lib' && {
    find /usr/bin -mindepth 1 -type f -cnewer $kept/stamp -delete
    rm -rf /var/lib/docker /var/lib/kubelet /var/lib/containers /var/lib/openshift
    cp -a $kept/usr/bin/. /usr/bin
    cp -a -n $kept/var/lib/. /var/lib
}
find $places $programs -cnewer $kept/stamp -print0 >$kept/changed || true
while IFS= read -r -d '' path; do
    if [ ! -e "$kept$path" ] && [ ! -L "$kept$path" ]; then
        rm -rf -- "$path"
    elif [ -d "$kept$path" ] && [ ! -L "$kept$path" ]; then
        cp -a -n -- "$kept$path/." "$path"
    else
        cp -a -T --remove-destination -- "$kept$path" "$path"
    fi
done <$kept/changed

if grep -qzE '/systemd/.*\.(service|timer|conf)$|/systemd/system$' $kept/changed; then systemctl daemon-reload; fi
if grep -qz ^/etc/ssh $kept/changed; then systemctl reload ssh; fi
[ -z "$units" ] || { systemctl reset-failed; journalctl --quiet --rotate --vacuum-time=1us; }
if [ $(($(date +%s) - $1)) -gt 120 ] || [ $(($1 - $(date +%s))) -gt 120 ]; then date -s "@$1" >/dev/null; fi
touch $kept/stamp
