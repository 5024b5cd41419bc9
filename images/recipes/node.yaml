# The Node that runs every recipe's npm packages, as the image's own.
node: true
run: ln -s /opt/vmrun/bin/node /opt/vmrun/bin/npm /opt/vmrun/bin/npx /usr/local/bin/
